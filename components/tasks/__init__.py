"""What the tagger, the classifier and the relation extractor share: inputs, stored models and learning."""
