# The size of the paper. It takes days on two cores, so `sensaug report --all` leaves this folder out.
machine: cmx
repeats: 10
steps: 1000
batch_size: null
forest: exact
precision: float32
tune: false
