# With no `data`, the study runs on its built-in simulated line.
title: Failures on a simulated line
