"""The data and the training of the query encoder."""
