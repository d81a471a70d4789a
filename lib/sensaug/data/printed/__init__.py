"""Tables as printed in the two papers, to stand beside our own figures.

In print, the two network rows of experiment 1B's MSE in the milling paper's Table 2 carry each other's labels.
Its Table 3 shows which is which, and they are put right here.
"""

from pathlib import Path

import pandas as pd


def printed(name: str) -> pd.DataFrame:
    """A table by its file's name, such as milling_table_3."""
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"))
