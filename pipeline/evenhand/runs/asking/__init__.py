"""Ask the models and read their replies, saving as it goes."""
