"""Concept vectors: structural by default, or learned from walks, or imported."""
