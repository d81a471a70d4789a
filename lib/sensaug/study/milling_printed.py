"""Values printed in the dataset-sampling paper: per arm, a mean and its standard deviation."""

import pandas as pd

# In print, the two network rows of 1B's MSE carry each other's labels; Table 3 shows which is which.
_TABLE_2 = """
1A dev forest_simple    6.58  0.08  3.24  3.52  5.77  0.14  6.52  0.03  6.04  1.02  5.94  0.57
1A dev forest_complex   1.12  0.80  1.20  0.16  0.93  0.02  0.86  0.11  0.94  0.42  1.07  0.57
1A dev network_simple   1.60  0.52  3.71  0.64  1.33  0.47  3.51  0.48  2.31  0.44  1.88  0.50
1A dev network_complex  1.80  1.81  2.17  3.00  1.49  1.34  2.43  1.16  2.22  2.13  1.86  1.56
1A mse forest_simple    0.22  0.00  0.65  0.14  0.45  0.00  0.38  0.00  0.38  0.01  0.45  0.00
1A mse forest_complex   0.05  0.00  0.17  0.00  0.15  0.00  0.16  0.01  0.16  0.01  0.18  0.03
1A mse network_simple   0.11  0.00  0.32  0.04  0.27  0.00  0.28  0.00  0.28  0.02  0.27  0.00
1A mse network_complex  0.06  0.01  0.30  0.03  0.27  0.02  0.27  0.01  0.26  0.01  0.27  0.02
1B dev forest_simple    7.83  0.04  5.30  4.61  8.45  2.73  3.00  0.42  4.69  1.18  7.78  0.52
1B dev forest_complex   0.74  0.08  0.59  0.17  0.87  0.63  0.72  0.56  0.73  0.26  0.76  0.11
1B dev network_simple   0.76  0.53  1.45  0.82  0.90  0.46  1.12  0.63  1.15  0.64  1.31  1.34
1B dev network_complex  1.41  1.47  1.70  3.11  2.60  2.18  2.96  2.02  1.96  2.32  1.59  2.01
1B mse forest_simple    0.36  0.00  0.64  0.14  0.46  0.01  0.68  0.02  0.69  0.01  0.35  0.02
1B mse forest_complex   0.01  0.00  0.03  0.00  0.02  0.00  0.01  0.00  0.03  0.01  0.01  0.00
1B mse network_simple   0.47  0.02  0.50  0.02  0.53  0.01  0.52  0.01  0.51  0.01  0.49  0.02
1B mse network_complex  0.25  0.59  0.24  0.04  0.36  0.07  0.45  0.04  0.31  0.06  0.24  0.13
2A dev forest_simple    9.59  2.96 15.14  6.82  8.68  3.95 27.75  4.41 23.72  3.19  8.99  3.31
2A dev forest_complex   5.51  4.88  7.58  6.89  4.07  3.24 27.33  6.07 26.67  6.21 13.40  4.28
2A dev network_simple  15.33  6.06 32.93  6.71 10.91  6.39 17.09  4.45 17.88  4.36 13.96  4.10
2A dev network_complex 21.23  7.31 28.12  7.02 12.67  6.68 13.44  5.59 10.73  5.10 14.64  6.46
2A mse forest_simple    0.41  0.03  1.74  0.24  2.06  0.02  2.03  0.01  2.05  0.02  2.07  0.01
2A mse forest_complex   0.39  0.04  1.75  0.33  2.08  0.02  2.19  0.02  2.20  0.01  2.23  0.04
2A mse network_simple   0.53  0.12  1.48  0.08  1.55  0.06  1.38  0.04  1.35  0.04  1.45  0.09
2A mse network_complex  1.43  0.43  1.46  0.10  1.65  0.06  1.57  0.07  1.69  0.09  1.59  0.06
2B dev forest_simple    1.00  0.40  5.98  8.33  1.07  0.64  6.16  0.98  2.08  1.70  2.80  1.04
2B dev forest_complex   4.20  4.67  5.08  4.33  5.10  4.15  4.74  4.31  6.52  5.92  5.11  4.10
2B dev network_simple   9.44  4.44  8.40  4.72  7.64  2.35 10.19  5.93  8.70  3.74  9.10  3.62
2B dev network_complex 11.50  6.22  8.95  7.22  6.54  4.46  8.09  7.86  6.42  7.44  9.59  7.17
2B mse forest_simple    0.99  0.01  1.53  0.19  1.09  0.07  1.57  0.02  1.57  0.02  1.18  0.10
2B mse forest_complex   0.69  0.07  0.87  0.15  0.88  0.06  0.85  0.07  1.24  0.28  0.85  0.13
2B mse network_simple   3.24  1.27  2.66  0.75  2.48  0.13  2.10  0.34  3.14  0.70  3.23  1.61
2B mse network_complex 32.71 21.09  1.81  0.31  3.92  0.47  1.65  0.34  4.10  2.34 11.96 12.18
"""
_TABLE_3 = """
1A dev forest_simple    6.58  0.08  5.50  0.21  5.68  0.23  5.67  0.15
1A dev forest_complex   1.12  0.80  0.94  0.06  1.00  0.05  0.98  0.06
1A dev network_simple   1.60  0.52  1.32  0.45  1.43  0.55  1.29  0.53
1A dev network_complex  1.80  1.81  1.86  1.30  2.67  3.08  0.72  1.68
1A mse forest_simple    0.22  0.00  0.22  0.00  0.23  0.00  0.22  0.00
1A mse forest_complex   0.05  0.00  0.05  0.00  0.05  0.00  0.05  0.00
1A mse network_simple   0.11  0.00  0.11  0.00  0.11  0.00  0.11  0.00
1A mse network_complex  0.06  0.01  0.08  0.01  0.08  0.02  0.08  0.02
1B dev forest_simple    7.83  0.04  7.79  0.24  7.67  0.12  7.72  0.13
1B dev forest_complex   0.74  0.08  0.76  0.11  0.71  0.12  0.74  0.14
1B dev network_simple   0.76  0.53  0.80  0.39  1.02  0.77  0.85  0.58
1B dev network_complex  1.41  1.47  1.14  1.05  1.29  1.69  1.71  2.39
1B mse forest_simple    0.36  0.00  0.36  0.00  0.35  0.01  0.35  0.01
1B mse forest_complex   0.01  0.00  0.01  0.00  0.02  0.00  0.01  0.00
1B mse network_simple   0.47  0.02  0.53  0.01  0.52  0.01  0.53  0.01
1B mse network_complex  0.25  0.59  0.20  0.02  0.25  0.07  0.19  0.03
2A dev forest_simple    9.59  2.96  8.85  2.83  9.40  1.76  9.39  4.46
2A dev forest_complex   5.51  4.88  4.84  2.22  5.00  2.48  3.88  3.68
2A dev network_simple  15.33  6.06 10.80  5.66  7.98  6.39 10.83  5.10
2A dev network_complex 21.23  7.31 21.66  4.90 12.60  6.86 11.42  5.46
2A mse forest_simple    0.41  0.03  0.39  0.02  0.40  0.02  0.40  0.02
2A mse forest_complex   0.39  0.04  0.40  0.08  0.40  0.05  0.39  0.06
2A mse network_simple   0.53  0.12  0.42  0.08  0.37  0.04  0.46  0.11
2A mse network_complex  1.43  0.43  1.99  0.64  1.12  0.25  1.55  0.35
2B dev forest_simple    1.00  0.40  0.97  0.42  1.39  0.86  1.13  0.38
2B dev forest_complex   4.20  4.67  4.15  4.68  4.05  4.01  3.47  2.45
2B dev network_simple   9.44  4.44  9.17  3.45  7.38  1.55  8.64  2.93
2B dev network_complex 11.50  6.22  8.62  7.83  7.35  4.67  7.48  5.57
2B mse forest_simple    0.99  0.01  0.97  0.04  0.98  0.04  0.99  0.05
2B mse forest_complex   0.69  0.07  0.71  0.05  0.69  0.09  0.71  0.03
2B mse network_simple   3.24  1.27  2.30  0.21  2.30  0.15  2.47  0.22
2B mse network_complex 32.71 21.09 23.26 15.68 11.57 12.75 12.70 13.05
"""


def _tidy(text: str, arms: list[str]) -> pd.DataFrame:
    rows = [
        (*words[:3], arm, float(words[3 + 2 * place]), float(words[4 + 2 * place]))
        for words in map(str.split, text.strip().splitlines())
        for place, arm in enumerate(arms)
    ]
    return pd.DataFrame(rows, columns=["experiment", "metric", "model", "arm", "mean", "std"])


TABLE_2 = _tidy(_TABLE_2, ["original", "magnitude_warp", "noise", "random_deletion", "time_warp", "window_warp"])
TABLE_3 = _tidy(_TABLE_3, ["original", "highest", "quadratic", "linear"])
TABLE_4_RANKS = {"original": 3.47, "highest": 2.28, "quadratic": 1.81, "linear": 2.44}
