# With no `data`, the gallery shows the built-in simulated mill.
channel: current_x
