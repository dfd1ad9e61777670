"""A saved two-layer network on a clean table, with no checks: pandas_predict.py NET.mat TABLE OUT.csv"""

import sys

import numpy as np
import pandas as pd
from scipy.io import loadmat

net = loadmat(sys.argv[1])["net"][0, 0]
table = (
    pd.read_excel(sys.argv[2], engine="calamine") if sys.argv[2].endswith("x") else pd.read_csv(sys.argv[2])
)
(low, high), (least, most) = net["inputs"][0, 0]["range"].item().T, net["outputs"][0, 1]["range"].item()[0]
inputs = 2 * (table.iloc[:, -len(low) :].to_numpy() - low) / (high - low) - 1
outputs = net["LW"][1, 0] @ np.tanh(net["IW"][0, 0] @ inputs.T + net["b"][0, 0]) + net["b"][1, 0]
table["output"] = least + (outputs[0] + 1) * (most - least) / 2
table.to_csv(sys.argv[3], index=False)
