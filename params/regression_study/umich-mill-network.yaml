title: A small network for the Michigan mill
# As umich-mill, for a controller that has room for one small network and not for the blend.
train: ["dataset:umich-mill/experiment_0[1346].csv", "dataset:umich-mill/experiment_1[1234578].csv"]
test: ["dataset:umich-mill/experiment_0[25789].csv", "dataset:umich-mill/experiment_1[06].csv"]
# Each feed rate counts as a part, so that validation too has to predict a feed it has not seen.
part:
  feed 3: ["experiment_1[123478].csv"]
  feed 6: ["experiment_0[1346].csv", experiment_15.csv]
  feed 12: [experiment_10.csv]
  feed 15: [experiment_09.csv]
  feed 20: ["experiment_0[2578].csv", experiment_16.csv]
inputs: ["[XYS]1_*Velocity", "[XYS]1_*Acceleration"]
targets: ["[XYS]1_CurrentFeedback"]
axes: {x: ["X1_*"], y: ["Y1_*"], spindle: ["S1_*"]}
models: [network_simple]
