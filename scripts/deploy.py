"""Upload this checkout to a Hugging Face Space, or write the same files to a folder."""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

from huggingface_hub import HfApi, SpaceHardware
from huggingface_hub.errors import HfHubHTTPError

ROOT = Path(__file__).resolve().parents[1]
# Named one by one, so that data, training runs and secrets in a checkout stay at home.
FILES = (
    "app.py",
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
    "requirements.txt",
    "docs/*",
    "hwdemo/**/*.py",
    "hwdemo/*/*.json",
    "hwdemo/text/wordnet/*",
    "hwdemo/*/assets/*",
    "checkpoints/*/[!.]*/*",
    "replays/*.jsonl",
    "results/**/*.json*",
)
ZERO_GPU_PYTHON, ZERO_GPU_TORCH = "3.12.12", "2.13.0"  # the newest that ZeroGPU lists
ADVICE = {
    401: "Log in with `hf auth login`.",
    402: "A Space on this hardware needs a paid plan.",
    403: "Your token may not write there, or this hardware needs a paid plan.",
}


def stage(folder: Path, zero_gpu: bool) -> None:
    for file in (file for pattern in FILES for file in ROOT.glob(pattern) if file.is_file()):
        target = folder / file.relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    if zero_gpu:
        _set_line(folder / "requirements.txt", "torch==", ZERO_GPU_TORCH)
        _set_line(folder / "README.md", "python_version: ", f'"{ZERO_GPU_PYTHON}"')


def _set_line(file: Path, start: str, value: str) -> None:
    file.write_text(re.sub(f"(?m)^{start}.*", start + value, file.read_text("utf-8")), "utf-8")


def runs_on_zero_gpu(space: str) -> bool:
    """A Space that is there already keeps its hardware, and so needs the Python and PyTorch that go with it."""
    api = HfApi()
    return (
        api.repo_exists(space, repo_type="space")
        and api.get_space_runtime(space).requested_hardware == SpaceHardware.ZERO_A10G
    )


def upload(space: str, folder: Path, zero_gpu: bool, private: bool) -> None:
    api, hardware = HfApi(), SpaceHardware.ZERO_A10G if zero_gpu else None
    address = api.create_repo(
        space, repo_type="space", space_sdk="gradio", space_hardware=hardware, private=private, exist_ok=True
    )
    # Stale code, replays and results go. Anything else that is there stays.
    stale = ["hwdemo/*", "replays/*", "results/*"]
    api.upload_folder(repo_id=space, repo_type="space", folder_path=folder, delete_patterns=stale)
    print(f"Uploaded. It builds at {address}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space", metavar="OWNER/NAME")
    versions = f"Python {ZERO_GPU_PYTHON} and torch {ZERO_GPU_TORCH}"
    parser.add_argument("--zero-gpu", action="store_true", help=f"for ZeroGPU: sets {versions}")
    parser.add_argument("--private", action="store_true", help="if the Space is new, make it private")
    parser.add_argument(
        "--dry-run", nargs="?", type=Path, const=Path("build/space"), metavar="FOLDER", help="default: build/space"
    )
    args = parser.parse_args()
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", args.space):
        parser.error(f"name the Space as OWNER/NAME, not {args.space!r}")
    if args.dry_run:
        if args.dry_run.exists() and (args.dry_run.is_file() or any(args.dry_run.iterdir())):
            parser.error(f"{args.dry_run} is not an empty folder; remove it or name another")
        stage(args.dry_run, args.zero_gpu)
        print(f"Wrote the Space's files to {args.dry_run}. Nothing was uploaded.")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        try:
            stage(Path(folder), args.zero_gpu or runs_on_zero_gpu(args.space))
            upload(args.space, Path(folder), args.zero_gpu, args.private)
        except HfHubHTTPError as error:
            advice = ADVICE.get(error.response.status_code, "")
            print(f"The hub refused the upload. {advice} {error}", file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
