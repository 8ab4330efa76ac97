"""Draws uses from 'skillhold draft --format json', each with one of its lines, to be labelled.

Usage: sample.py SEED COUNT < report.json
"""
import json, random, sys

draw = random.Random(int(sys.argv[1]))
uses = [use for skill in json.load(sys.stdin)["skills"] for use in skill["uses"]]
for number, use in enumerate(draw.sample(uses, int(sys.argv[2])), 1):
    place = draw.choice(use["evidence"])
    with open(place["file"], errors="replace") as file:
        line = file.read().split("\n")[place["line"] - 1].strip()
    print(number, use["capability"], f"{place['file']}:{place['line']}", line[:130], sep="\t")
