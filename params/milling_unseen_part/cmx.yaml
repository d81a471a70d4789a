machine: cmx
