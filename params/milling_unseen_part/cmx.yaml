machine: cmx
# A small size for the paper's models. It is the same in all five milling sets, so that they share their fits.
repeats: 2
folds: 2
steps: 500
batch_size: 64
