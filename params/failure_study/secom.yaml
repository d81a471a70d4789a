title: Failed units on a semiconductor line (SECOM)
data: dataset:secom
label: Pass/Fail
order: file  # its times have day and month swapped on some rows
features: [rows]  # each row is a unit of its own
