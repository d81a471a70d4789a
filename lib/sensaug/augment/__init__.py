"""Ways to make synthetic data, and the weights that mix them."""
