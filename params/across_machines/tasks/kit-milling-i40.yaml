# The study of milling_unseen_part, so that the two share their fits.
train: dataset:kit-milling/I40_St_Tr_Mat_3
test: ["dataset:kit-milling/I40_St_Val_Mat_2", "dataset:kit-milling/I40_St_Val_Mat_3"]
inputs: ["*_velocity", "*_acceleration", "*_force", removal_rate]
targets: ["current_*"]
axes:
  x: ["x_*", current_x]
  y: ["y_*", current_y]
  z: ["z_*", current_z]
  spindle: ["spindle_*", removal_rate, current_spindle]
