import json, os, subprocess
from urllib.request import Request, urlopen

API = "https://api.github.com"

remote = subprocess.check_output(["git", "remote", "get-url", "origin"], text=True)
name = remote.strip().removesuffix(".git").split("github.com")[1][1:]
headers = {"Authorization": "Bearer " + os.environ["GITHUB_TOKEN"]}
with urlopen(Request(f"{API}/repos/{name}", headers=headers)) as reply:
    print(json.load(reply)["open_issues_count"])
