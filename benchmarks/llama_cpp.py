"""llama.cpp's server as a baseline, on the very prompts of one of our runs."""

import json
import sys
from pathlib import Path

from tokenizers import Tokenizer

from benchmarks import llama_client
from benchmarks.timing import Setup, Timing, new_folder, process
from tests.commands import run, samples

_TYPES = {"bfloat16": "bf16", "float32": "f32"}
# Its flash attention was slower in our trial; see docs/performance.md.
_OPTIONS = ("--no-kv-unified", "--flash-attn", "off", "--cache-ram", 0, "--no-warmup")


def _requests(model: str, ours: Path, *, endless: bool) -> list[dict[str, object]]:
    tokenizer = Tokenizer.from_file(str(Path(model, "tokenizer.json")))
    asked = [row["arguments"]["gen_args_0"] for row in samples(ours)]
    return [
        {
            "prompt": tokenizer.encode(request["arg_0"], add_special_tokens=False).ids,
            "n_predict": request["arg_1"]["max_gen_toks"],
            "stop": [] if endless else request["arg_1"]["until"],
            "ignore_eos": endless,
        }
        for request in asked
    ]


def time_server(
    setup: Setup, model: str, dtype: str, ours: Path, timing: Timing, *, endless: bool
) -> tuple[Timing, str, list[str]]:
    """Its best time, what it did, and its responses if it finished. Conversion is not counted."""
    assert setup.llama_cpp
    folder, kind = new_folder("llama"), _TYPES[dtype]
    weights, asked = folder / "model.gguf", folder / "requests.json"
    converter = setup.llama_cpp / "convert_hf_to_gguf.py"
    run(sys.executable, converter, model, "--outtype", kind, "--outfile", weights)
    requests = _requests(model, ours, endless=endless)
    asked.write_text(json.dumps(requests))
    context = max(len(request["prompt"]) + request["n_predict"] + 1 for request in requests)

    def serve(slots: int, limit: float) -> Timing:
        return process(
            *(sys.executable, "-P", llama_client.__file__, asked, folder / f"{slots}.json"),
            *(setup.llama_cpp / "build/bin/llama-server", "--model", weights, *_OPTIONS),
            *("--parallel", slots, "--ctx-size", slots * context),
            *("--cache-type-k", kind, "--cache-type-v", kind),
            give_up_after=limit,
        )

    choices = dict.fromkeys(min(slots, len(requests)) for slots in setup.slots)
    best, slots = setup.fastest(timing, serve, choices)
    if best.stopped:
        return best, f"llama.cpp, {slots} slots", []
    replies = json.loads((folder / f"{slots}.json").read_text())
    tokens = sum(reply["tokens_predicted"] for reply in replies)
    return best, f"llama.cpp, {slots} slots, {tokens:,} tokens", [r["content"] for r in replies]
