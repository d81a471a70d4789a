title: Emissions and temperature of a petrol engine
# The publisher's own split. It has standardised every column, so there are no units.
train: dataset:bosch-engine/raw_000010
test: ["dataset:bosch-engine/raw_00005", "dataset:bosch-engine/raw_00006"]
inputs: [speed, load, lambda, ignition_angle, fuel_cutoff]
targets: [NOx, HC, T_manifold]
