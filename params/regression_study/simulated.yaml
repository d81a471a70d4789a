# With no `train`, the study runs on its built-in simulated mill.
title: Motor currents of a simulated mill
