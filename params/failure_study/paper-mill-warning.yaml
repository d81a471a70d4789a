title: Warning of sheet breaks in a paper mill
data: dataset:paper-mill
label: "y"
group: x28
exclude: [x61]  # it is 1 only on breaks
horizon: 4min
test_blocks: each
