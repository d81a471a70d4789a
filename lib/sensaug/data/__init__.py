"""Files and named data sets in, recordings and labelled streams out."""
