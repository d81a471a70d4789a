data: dataset:paper-mill
