#!/usr/bin/env python3
"""Scores `identify` with each stage of the default method taken out in turn.

python3 bench/identify_ablation.py KIT buildings night

The product has no such switches. This puts them into the source, builds once, and puts the source back, so build again
afterwards.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "crates/daymark/src/identify"
SWITCH = "DAYMARK_ABLATION"

RAREST_FIFTH = """{
    let all = describer.upright();
    let rarities = Self::of(all.clone()).rarities;
    let mut sorted = rarities.clone();
    sorted.sort_by(f32::total_cmp);
    let kept = (0..rarities.len()).filter(|&n| rarities[n] >= sorted[sorted.len() * 4 / 5]);
    let (spots, codes) = kept.map(|n| (all.spots[n], all.codes[n])).unzip();
    Scene { spots, codes, ..all }
}"""

# For each ablation: a file, an expression in it, and the expression that takes its place.
ABLATIONS = {
    "No equalising": [("scene.rs", "picture.equalised()", "picture.clone()")],
    "No weight by informativeness": [("query.rs", "self.rarities[found.query]", "found.second_distance as f32 + 1.0")],
    "Only the most informative fifth, as in i-SIFT": [("query.rs", "describer.upright()", RAREST_FIFTH)],
    "No rejection of far neighbours": [
        ("index/vote.rs", "(0..=MAX_BITS)", "0..=64"),
        ("index/vote.rs", "MAX_BITS.saturating_sub((seats / FEW_VIEWS).log(GROWTH_A_BIT) as u32)", "64"),
    ],
    "No discount for bursts": [
        ("index/vote.rs", "share / total.sqrt()", "1.0"),
        ("evidence.rs", "weight(together).ln_1p()", "weight(together) / 2.0"),
    ],
    "No geometry in the vote": [("index/vote.rs", "agreeing * discount(tally.doubt)", "0.0")],
    "No verification": [("search.rs", "query.verify_rivals(&rivals)", "vec![None; rivals.len()]")],
}


def build_with_switches() -> None:
    originals = {SOURCE / file: (SOURCE / file).read_text() for edits in ABLATIONS.values() for file, _, _ in edits}
    try:
        for number, edits in enumerate(ABLATIONS.values(), 1):
            for file, old, new in edits:
                text = (SOURCE / file).read_text()
                if old not in text:
                    raise SystemExit(f"{file} no longer has {old}")
                is_on = f'std::sync::LazyLock::new(|| std::env::var("{SWITCH}").is_ok_and(|it| it == "{number}"))'
                switch = f"({{ static ON: std::sync::LazyLock<bool> = {is_on}; if *ON {{ {new} }} else {{ {old} }} }})"
                (SOURCE / file).write_text(text.replace(old, switch))
        subprocess.run(["cargo", "build", "--release", "--workspace", "--bin", "daymark"], cwd=ROOT, check=True)
    finally:
        for path, text in originals.items():
            path.write_text(text)


def score(kit: Path, suite: str, number: int) -> str:
    command = [sys.executable, kit / "bench/score.py", kit / "data" / suite, "--tool", ROOT / "target/release/daymark"]
    printed = subprocess.check_output(
        list(map(str, command)), env=os.environ | {SWITCH: str(number)}, stderr=subprocess.DEVNULL
    )
    figures = json.loads(printed)
    return f"{figures['top1']:.2f}, {figures['right_at_1_percent_wrong']:.2f}"


def main() -> None:
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    kit, suites = Path(sys.argv[1]), sys.argv[2:]
    build_with_switches()
    print(f"| First right, right at 1% wrong | {' | '.join(suites)} |\n" + "|---" * (1 + len(suites)) + "|")
    for number, name in enumerate(["The default", *ABLATIONS]):
        print(f"| {name} | {' | '.join(score(kit, suite, number) for suite in suites)} |", flush=True)


if __name__ == "__main__":
    main()
