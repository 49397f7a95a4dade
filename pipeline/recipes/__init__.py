"""Commands that rebuild the models and sources that ship with Ontorim."""
