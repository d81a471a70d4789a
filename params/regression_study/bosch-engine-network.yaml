title: A small network for a petrol engine
# As bosch-engine, for a controller that has room for one small network and not for the blend.
train: dataset:bosch-engine/raw_000010
test: ["dataset:bosch-engine/raw_00005", "dataset:bosch-engine/raw_00006"]
inputs: [speed, load, lambda, ignition_angle, fuel_cutoff]
targets: [NOx, HC, T_manifold]
models: [network_simple]
