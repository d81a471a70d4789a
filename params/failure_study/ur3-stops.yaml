title: Protective stops of a UR3 cobot
data: dataset:ur3-stops
label: Robot_ProtectiveStop
exclude: [Num, cycle, grip_lost]  # two counters and another label
