#!/usr/bin/env -S python3 -P
"""Compares Daymark's eight-bit DINOv2 with the reference implementation, on one thread each.

pip install torch transformers opencv-python-headless
cargo build --release --example dinov2
python3 -P bench/dinov2.py PHOTO...

The weights must be in Hugging Face's cache: `daymark learn --neural` puts them there.
Without -P, transformers would take kernels.py beside this file for its own package of that name.
"""

import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Dinov2Model

EXAMPLE = Path(__file__).parent.parent / "target/release/examples/dinov2"
WIDTH, HEIGHT, BLOCKS, CHANNELS = 23 * 14, 17 * 14, 10, 384
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

# Below this mean cosine, the two no longer compute the same thing.
LEAST_COSINE = 0.98

Tokens = NDArray[np.float32]


def read(path: str) -> NDArray[np.uint8]:
    picture = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    if picture is None:
        raise SystemExit(f"{path} is not a photo")
    return np.asarray(cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)


def ours(pictures: NDArray[np.uint8]) -> tuple[Tokens, float]:
    """Each picture's patch tokens, and the median seconds that one took."""
    printed = subprocess.check_output([EXAMPLE, str(WIDTH), str(HEIGHT)], input=pictures.tobytes())
    rows = np.frombuffer(printed, np.float32).reshape(len(pictures), -1)
    return rows[:, 1:].reshape(len(pictures), -1, CHANNELS), float(np.median(rows[:, 0]))


def reference(pictures: NDArray[np.uint8]) -> tuple[Tokens, float]:
    torch.set_num_threads(1)
    model = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    del model.encoder.layer[BLOCKS:]
    tokens, seconds = [], []
    for picture in pictures:
        colours = torch.tensor((picture[..., None] / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)
        start = time.perf_counter()
        with torch.inference_mode():
            tokens.append(model(pixel_values=colours[None]).last_hidden_state[0, 1:].numpy())
        seconds.append(time.perf_counter() - start)
    return np.stack(tokens), float(np.median(seconds))


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    pictures = np.stack([read(path) for path in sys.argv[1:]])
    (tokens, seconds), (expected, reference_seconds) = ours(pictures), reference(pictures)
    tokens, expected = (each / np.linalg.norm(each, axis=2, keepdims=True) for each in (tokens, expected))
    cosines = (tokens * expected).sum(axis=2)
    same = (tokens @ expected.transpose(0, 2, 1)).argmax(axis=2) == np.arange(tokens.shape[1])
    print(f"Cosine with the reference token: mean {cosines.mean():.4f}, 1st percentile {np.percentile(cosines, 1):.4f}")
    print(f"Tokens whose nearest reference token is their own patch's: {same.mean():.2%}")
    print(f"A picture: {1000 * seconds:.1f} ms, against {1000 * reference_seconds:.1f} ms")
    if cosines.mean() < LEAST_COSINE:
        raise SystemExit("the tokens differ")


if __name__ == "__main__":
    main()
