#!/usr/bin/env bash
# The commands behind every file in results/. From the repository's root:
#   DATA=/folder/of/corpora results/reproduce.sh STEP...
# Checkpoints and caches go to runs/. BF16=false suits a processor without bfloat16 instructions.
set -euo pipefail
: "${DATA:?set DATA to the folder that holds the corpora}"
BF16=${BF16:-true}
DTYPE=$([ "$BF16" = true ] && echo bfloat16 || echo float32)
MINILM=(--encoder sentence-transformers/all-MiniLM-L6-v2 --case_embedding true --lora_rank 0 --learning_rate 2.5e-4)
INT8=(--int8_training true)

# train RECIPE RUN [flags] and score MODEL CORPUS RESULT [flags]
train() { mner train "$1" --data_dir "$DATA" --output_dir "runs/$2" --cache_dir runs/cache --bf16 "$BF16" "${@:3}"; }
score() { mner score --model "$1" --corpus "$2" --data_dir "$DATA" --output "results/$3.json" "${@:4}"; }
pack() { python -m mner.scripts.pack_builtin "$@"; }

train_grounder() { train grounder-owlvit owlvit && pack grounder runs/owlvit; }
train_stages() {
    train "$1" "$1-first"
    train "$1-finish" "$1-second" --init_from "runs/$1-first"
    train "$1-mix" "$1-mix" --init_from "runs/$1-second" --encoder_dropout 0.0
    train "$1-taught" "$1-taught" --init_from "runs/$1-mix" --teacher_backend onnx-int8 "${@:2}"
    pack "$1" "runs/$1-taught"
}
train_large() {
    train large large "${INT8[@]}"
    train large-finish large-finish --init_from runs/large "${INT8[@]}"
    pack large runs/large-finish
}
train_base() { train_stages base "${INT8[@]}"; }
train_small() { train_stages small; }
train_open() { train open open && pack open runs/open; }
train_multilingual() {
    train multilingual multilingual
    train multilingual-finish multilingual-finish --init_from runs/multilingual "${INT8[@]}"
    pack multilingual runs/multilingual-finish
}
train_linker() { train linker linker --report results/boxes/dev-all-cues.json && pack linker runs/linker; }

score_builtin() {
    for name in ${NAMES:-base small large}; do
        score "$name" twitter2017 "builtin/$name-twitter2017"
        score "$name" twitter2015 "builtin/$name-twitter2015" --handles false
        score "$name" posts "builtin/$name-posts" --no_images
        score "$name" twitter2017 "builtin/$name-twitter2017-int8" --backend onnx-int8
    done
}
score_cases() { for case in lower upper title; do score base twitter2017 builtin/base-twitter2017-$case --case $case; done; }

score_languages() {
    for corpus in twitter2017 conll2002_es conll2002_nl uner_pt uner_zh weibo_zh stockmark_ja klp_ko aqmar_ar; do
        score multilingual $corpus languages/$corpus --dtype "$DTYPE"
    done
}

score_boxes() {
    score base posts boxes/posts-test --cache_dir runs/cache
    score base posts boxes/posts-test-shuffled --cache_dir runs/cache --shuffle_images
    score base logos27 boxes/logos27-test --cache_dir runs/cache --watch
    score base logos27 boxes/logos27-test-other-names --cache_dir runs/cache --other_names
}

readme_picture() {
    python - <<'PYTHON'
from pathlib import Path

import mner
from mner.demo.examples import write_examples
from transformers import pipeline

write_examples(Path("runs"))
text, images = "Grace Hopper drove from Madrid to Lisbon", ["runs/portrait.jpg", "runs/sign.png"]
mner.render(text, pipeline("multimodal-ner")(text, image=images), image=images).save("docs/images/example.jpg")
PYTHON
}

# Each linker has one cue more than the last. `train_linker` has them all.
cues() {
    for cues in ${CUES:-people people,prior people,prior,text}; do
        train linker "cues-$cues" --cues "[$cues]" --report "results/boxes/dev-${cues//,/-}.json"
    done
}

score_zero_shot() { score open zero_shot open/zero-shot --dtype "$DTYPE"; }
score_btc() {
    score open btc open/btc --labels person,location,organization --dtype "$DTYPE"
    score base btc open/btc-base --dtype "$DTYPE"
}

# Adds the type `Disease` from 100 sentences of MultiCoNER, and measures what the built-in types lose.
keep_types() {
    python - "$DATA" <<'PYTHON'
import json, sys
from pathlib import Path
from mner.data.corpora.catalog import load_corpus

corpus = load_corpus("multiconer_en", sys.argv[1])
named = [row for row in corpus.rows("train") if any(e["type"] == "Disease" for e in row["entities"])]
Path("runs/disease").mkdir(parents=True, exist_ok=True)
for split, rows in {"train": named[:100], "dev": named[100:130], "test": named[130:]}.items():
    records = [{"text": row["text"], "entities": [e for e in row["entities"] if e["type"] == "Disease"]} for row in rows]
    Path(f"runs/disease/{split}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
PYTHON
    DATA=runs/disease train own-data with-disease --keep_types true --grounder none --eval_strategy no
    DATA=runs/disease score runs/with-disease own open/keep-types-new-type --entity_types Disease
    score runs/with-disease twitter2017 open/keep-types-twitter2017
}

few_shot() {
    for posts in ${POSTS:-100 500}; do
        train own-data genia-$posts --init_from open --grounder none --corpus genia --max_train_posts $posts \
            --max_dev_posts 150 --num_train_epochs $((posts > 100 ? 2 : 6)) --eval_strategy no
        score runs/genia-$posts genia open/genia-$posts --dtype "$DTYPE"
    done
}

counts() {
    for name in twitter2015 twitter2017 twitter_gmner conll2003 genia cp_mner flickr30k_phrases; do
        mner corpus $name --data_dir "$DATA" --output_dir runs/exports/$name --report results/corpora/$name.json
    done
}

train_genia() { train genia genia "${INT8[@]}"; }
score_genia() {
    score runs/genia genia readers/genia-dev --split dev --novelty --dtype "$DTYPE"
    score runs/genia genia readers/genia --novelty --dtype "$DTYPE" --attention_map docs/images/genia-attention.png
}
train_conll() { train conll2003 conll2003; }
score_conll() {
    score runs/conll2003 conll2003 readers/conll2003
    score runs/conll2003 conll2003 readers/conll2003-overlaps-kept --nested true
}

encodings() {
    for encoding in ${ENCODINGS:-shared joint}; do
        train twitter2017 "$encoding" --encoding "$encoding" --grounder none --num_train_epochs 2
        score "runs/$encoding" twitter2017 "readers/twitter2017-$encoding"
    done
}

ablations() {
    for seed in ${SEEDS:-1 2 3}; do
        for row in bert-mrc:none:shared no-attention:none:per-type shared-heads:softmax:shared multi-ner:softmax:per-type; do
            IFS=: read -r name attention heads <<<"$row"
            train genia "$name-$seed" "${MINILM[@]}" --seed "$seed" --cross_type_attention "$attention" --heads "$heads" \
                --max_train_posts 600 --max_dev_posts 200 --num_train_epochs 3 --per_device_train_batch_size 8 \
                --reader_size 128 --match_size 64 --max_span_width 10 --encoder_dropout 0.1 --head_learning_rate 1e-3
            score "runs/$name-$seed" genia "ablations/$name-$seed" --max_posts 500
        done
    done
}

score_grounder() {
    score base flickr30k_phrases grounding/builtin-test
    score base flickr30k_phrases grounding/builtin-test-int8 --backend onnx-int8
}

sizes() {
    for size in 384 512 576 640 768; do
        score builtin flickr30k_phrases grounding/builtin-dev-$size --split dev --image_size $size
    done
}

one_stage() {
    train grounder-one-stage one-stage --bf16 false
    score runs/one-stage flickr30k_phrases grounding/one-stage-test
}

transfer_corpus() {
    mner corpus transfer --data_dir "$DATA" --max_images 800 --output_dir runs/transfer --report results/corpora/transfer.json
}

transfer_owlvit() {
    local DATA=runs/transfer
    score builtin own grounding/transfer-owlvit-before --cache_dir runs/cache --image_size 576
    train grounder-transfer owlvit-transfer --image_size 576
    score runs/owlvit-transfer own grounding/transfer-owlvit-after --cache_dir runs/cache
}

transfer_one_stage() {
    local DATA=runs/transfer
    score runs/one-stage own grounding/transfer-one-stage-before
    train grounder-transfer one-stage-transfer --grounder runs/one-stage --bf16 false --head_learning_rate 1e-3 --learning_rate 0
    score runs/one-stage-transfer own grounding/transfer-one-stage-after
}

diagnostic() {
    mner corpus diagnostic --data_dir "$DATA" --output_dir runs/diagnostic-data --report results/corpora/diagnostic.json
    local DATA=runs/diagnostic-data
    train diagnostic diagnostic
    score runs/diagnostic own fusion/diagnostic --cache_dir runs/cache
    score runs/diagnostic own fusion/diagnostic-shuffled --cache_dir runs/cache --shuffle_images
}

flickr() {
    train flickr30k flickr30k
    score runs/flickr30k flickr30k_entities fusion/flickr30k --cache_dir runs/cache
}

cp_mner() {
    for fusion in true false; do
        train cp_mner cp_mner-$fusion --fusion $fusion
        score runs/cp_mner-$fusion cp_mner fusion/cp_mner-fusion-$fusion --allow_missing_images
    done
}

paper_steps() {
    local images=(--images_dir "$DATA/twitter_images" --allow_missing_images)
    train paper/twitter2015 paper-steps "${images[@]}" --backbone resnet50.a1_in1k --crop_backbone resnet50.a1_in1k \
        --max_steps 10 --max_dev_posts 40 --eval_strategy no
    score runs/paper-steps twitter2015 fusion/paper-twitter2015-10-steps "${images[@]}" --split dev --max_posts 40
}

bench() {
    mner bench parameters
    for suite in text encoding scale image designs labels watch serve; do mner bench $suite --data_dir "$DATA"; done
}
bench_models() {
    mner bench text --data_dir "$DATA" --model base small large multilingual open --backend torch onnx-int8 \
        --output results/bench/models.json
}

for step in "$@"; do "$step"; done; exit
