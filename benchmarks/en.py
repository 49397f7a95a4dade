"""The whole of `en` on the CPU, from raw text, beside the transformers NER pipeline on BERT-base."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from common import abstracts, articles, seconds
from transformers import pipeline

import ontorim

PEER = "dslim/bert-base-NER"
PEER_ABSTRACTS = 100
SENTENCE = "Cisplatin caused acute renal failure in {} patients."


def run_command(*arguments: object, **environment: str) -> str:
    """Wall time and peak memory. The command reports its own peak: a child's `rusage` starts from its parent's."""
    script = (
        "import sys, ontorim.cli\ntry: sys.exit(ontorim.cli.main())\nfinally: print(open('/proc/self/status').read())"
    )
    start = time.perf_counter()
    command = [sys.executable, "-c", script, *map(str, arguments)]
    output = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, check=True
    ).stdout
    return f"{time.perf_counter() - start:.2f} s, {int(output.partition('VmHWM:')[2].split()[0]) / 1000:,.0f} MB"


def compare_with_peer(texts: list[str]) -> None:
    peer = pipeline("ner", PEER, aggregation_strategy="simple", stride=64, device="cpu")
    peer("Ready.")
    cores, sample = torch.get_num_threads(), texts[:PEER_ABSTRACTS]
    for threads in sorted({1, cores}):
        torch.set_num_threads(threads)
        alone = len(sample) / seconds(map(peer, sample))
        batched = len(sample) / seconds(peer((text for text in sorted(sample, key=len)), batch_size=8))
        print(f"{threads} thread(s), abstracts/s: peer {alone:.2f} a text a call, {batched:.2f} in sorted batches")
        for name in ("nlp(text)", "nlp.pipe"):
            nlp = ontorim.load("en")  # anew, without its cached matches and word pieces
            nlp("Ready.")
            rate = len(sample) / seconds(nlp.pipe(sample) if name == "nlp.pipe" else map(nlp, sample))
            print(f"  {name}: {rate:.1f} ({rate / max(alone, batched):.1f}x)")


def main() -> None:
    texts, long_texts = [document.text for document in abstracts()], list(articles().values())
    compare_with_peer(texts)
    nlp = ontorim.load("en")
    nlp("Ready.")
    print(f"a sentence: {10 * seconds(nlp(SENTENCE.format(number)) for number in range(100)):.1f} ms")
    print(f"n_process=2: {len(texts) / seconds(nlp.pipe(texts, n_process=2, batch_size=25)):.1f} abstracts/s")
    print(f"full articles: {sum(map(len, long_texts[:10])) / seconds(map(nlp, long_texts[:10])):,.0f} characters/s")

    with tempfile.TemporaryDirectory() as scratch:
        everything = "\n\n".join(long_texts) * 2
        inputs = {"a sentence": SENTENCE.format(2), "200,000 characters": everything[:200_000]}
        inputs["2,000,000 characters"] = everything[:2_000_000]
        inputs["500 abstracts"] = "".join(f"{n}|t|{text}\n\n" for n, text in enumerate(texts))
        inputs["5,000 abstracts"] = inputs["500 abstracts"] * 10
        path, output = Path(scratch, "in.txt"), Path(scratch, "out.xml")
        print("command, --help:", run_command("--help"))
        for name, content in inputs.items():
            path.write_text(content, encoding="utf-8")
            if name == "a sentence":
                fresh = {"ONTORIM_HOME": f"{scratch}/home", "NUMBA_CACHE_DIR": f"{scratch}/kernels"}
                print("command, first run, encoder downloaded:", run_command("annotate", path, **fresh))
            print(f"command, {name}:", run_command("annotate", path, "-o", output))


if __name__ == "__main__":
    main()
