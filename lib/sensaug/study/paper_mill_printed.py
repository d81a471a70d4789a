"""Values as printed in the IMSDA paper, to set beside ours. Nothing is computed from them.

"A New Multi-Sensor Stream Data Augmentation Method for Imbalanced Learning in Complex Manufacturing Process".
"""

import pandas as pd

TABLE_2 = pd.DataFrame(
    [
        (96, 6502, 72, 0.0111),
        (82, 4360, 18, 0.0041),
        (118, 2631, 15, 0.0057),
        (139, 1797, 10, 0.0056),
        (112, 1230, 5, 0.0041),
    ],
    columns=["grade", "normal", "failures", "imbalance"],
)

TABLE_3 = pd.DataFrame(
    [
        (96, 18, 35, 1332, 0.2049),
        (82, 14, 17, 86, 0.0197),
        (118, 10, 14, 85, 0.0323),
        (139, 6, 9, 46, 0.0256),
        (112, 4, 4, 9, 0.0073),
    ],
    columns=["grade", "lowest_rank", "highest_rank", "failures", "imbalance"],
)

_SIMILARITY_FROM_RANK_9_DOWN = {
    "x1": [1.0000, 0.9837, 0.9522, 0.9521, 0.9236, 0.9020, 0.7935, 0.6554, 0.0240],
    "x2": [1.0000, 0.9979, 0.9915, 0.5518, 0.3680, 0.3487, 0.3567, 0.2287, 0.2072],
    "x3": [1.0000, 0.9883, 0.8937, 0.5886, 0.4966, 0.3556, 0.3397, 0.4897, 0.4260],
    "x60": [1.0000, 0.9860, 0.9800, 0.9114, 0.8948, 0.8915, 0.5730, 0.3125, 0.5484],
}
TABLE_4 = pd.DataFrame(
    [
        (sensor, rank, similarity)
        for sensor, row in _SIMILARITY_FROM_RANK_9_DOWN.items()
        for rank, similarity in zip(range(9, 0, -1), row, strict=True)
    ],
    columns=["sensor", "rank", "similarity"],
)

_SCORE_COLUMNS = ["grade", "augmented", "accuracy", "f1", "precision", "recall"]

TABLE_7 = pd.DataFrame(
    [
        (82, False, 0.997, 0.666, 0.558, 0.666),
        (82, True, 0.998, 0.857, 0.638, 1.000),
        (96, False, 0.993, 0.400, 0.340, 0.330),
        (96, True, 0.995, 0.530, 0.542, 0.444),
        (112, False, 0.996, 0.004, 0.000, 0.000),
        (112, True, 1.000, 1.000, 1.000, 1.000),
        (118, False, 0.991, 0.000, 0.035, 0.000),
        (118, True, 0.998, 0.909, 0.998, 1.000),
        (139, False, 0.994, 0.000, 0.020, 0.000),
        (139, True, 1.000, 1.000, 1.000, 1.000),
    ],
    columns=_SCORE_COLUMNS,
)

TABLE_9 = pd.DataFrame(
    [
        (82, False, 0.997, 0.571, 0.667, 0.500),
        (82, True, 0.995, 1.000, 0.500, 1.000),
        (96, False, 0.995, 0.769, 0.833, 0.714),
        (96, True, 0.101, 1.000, 0.012, 1.000),
        (112, False, 0.996, 1.000, 0.000, 0.000),
        (112, True, 0.996, 1.000, 0.000, 0.000),
        (118, False, 0.994, 0.400, 1.000, 0.250),
        (118, True, 0.998, 1.000, 1.000, 0.750),
        (139, False, 1.000, 1.000, 1.000, 1.000),
        (139, True, 0.980, 1.000, 0.430, 1.000),
    ],
    columns=_SCORE_COLUMNS,
)
