title: Failed units on a semiconductor line (SECOM)
data: dataset:secom
label: Pass/Fail
order: file  # its times have day and month swapped on some rows
