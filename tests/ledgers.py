"""Made-up ledgers of elastic runs."""

import json

DT = 0.002


def segment(nodes, reason, first_step, steps, seconds, ended_by="resize", **more):
    efficiency, speed = 1 / (0.95 + 0.05 * nodes), steps * DT * 86.4 / seconds
    return {
        "version": 1,
        "launcher": "slurm",
        "job": "17",
        "nodes": nodes,
        "ranks": nodes,
        "reason": reason,
        "ended_by": ended_by,
        "first_step": first_step,
        "steps": steps,
        "started": 1.8e9 + 100 * first_step,
        "seconds": seconds,
        "resize_seconds": 2.0,
        "node_hours": nodes * (seconds + 2) / 3600,
        "ns_per_day": speed,
        "communication_efficiency": efficiency,
        "load_balance": 0.97,
        "waiting_seconds": (1 - efficiency) * seconds,
        "stage_seconds": {"home_pairs": 0.6 * seconds, "pme_spread": 0.3 * seconds},
        "trace": [[seconds / 2, efficiency, 0.9 * speed], [seconds, efficiency, 1.1 * speed]],
        **more,
    }


def story(launcher="slurm"):
    """Forty steps, of which four are run twice."""
    rows = [
        (1, "start", 0, 4, 300),
        (2, "efficient", 4, 7, 280),
        (4, "efficient", 11, 10, 240),
        (8, "efficient", 21, 3, 70),
        (4, "no_gain", 24, 9, 170, "loss"),
        (3, "node_lost", 29, 6, 190),
        (2, "a_new_reason", 35, 5, 200, "end"),
    ]
    return [segment(*row, launcher=launcher) for row in rows]


def write(path, segments):
    path.write_text("".join(json.dumps(line) + "\n" for line in segments))
