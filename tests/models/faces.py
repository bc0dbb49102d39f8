"""What the tests of face detectors share."""

import numpy as np

PORTRAIT = "grace_hopper.bmp"


def on_canvas(rgb, height, width):
    """YuNet's input: BGR, at the top left of a black canvas."""
    canvas = np.zeros((1, 3, height, width), np.float32)
    canvas[..., : rgb.shape[2], : rgb.shape[3]] = rgb[:, ::-1]
    return {"input": canvas}


def best_face(outputs, width):
    """The score, and the centre's x and y and the width and height, of YuNet's best detection."""
    faces = []
    for stride in (8, 16, 32):
        scores = np.sqrt(outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"]).ravel()
        cell = int(scores.argmax())
        row, column = divmod(cell, width // stride)
        x, y, log_width, log_height = outputs[f"bbox_{stride}"][0, cell]
        box = np.array([column + x, row + y, np.exp(log_width), np.exp(log_height)])
        faces.append((scores[cell], stride * box))
    return max(faces, key=lambda face: face[0])
