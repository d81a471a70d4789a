machine: i40
