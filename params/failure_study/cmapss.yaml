title: Warning of turbofan failures in a simulated fleet
data: dataset:cmapss
asset: engine
run_to_failure: true  # each engine fails in its last row
horizon: 15  # flights, one to a row
exclude: [cycle]  # the engine's age: the warning is to come from the sensors
