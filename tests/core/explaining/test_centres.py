import pandas as pd

import clustering_core as cc
from clustering_core import explaining


def test_centres_are_printed_in_the_files_own_terms():
    frame = pd.DataFrame(
        {
            "spend": [1000, 1200, None, 9000, 9100, 9500, 9600],
            "born": [1970, 1972, 1974, 2001, 2001, 2002, 2004],
            "region": ["N", "N", "N", "S", "S", "S", "S"],
            "member": [False, False, False, True, True, True, False],
        }
    )
    assert explaining.centres(cc.cluster(frame, columns=list(frame), k=2)) == {
        "spend": ["9,300", "1,100"],
        "born": ["2002", "1972"],
        "region": ["S (100%)", "N (100%)"],
        "member": ["Yes (75%)", "No (100%)"],
    }
