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
TOKENS=(--running_text false)  # the experiments below read their corpora token by token

# train RECIPE RUN [flags] and score MODEL CORPUS RESULT [flags]
train() { mner train "$1" --data_dir "$DATA" --output_dir "runs/$2" --cache_dir runs/cache --bf16 "$BF16" "${@:3}"; }
score() { mner score --model "$1" --corpus "$2" --data_dir "$DATA" --output "results/$3.json" "${@:4}"; }
pack() { python -m mner.scripts.pack_builtin "$@"; }

train_grounder() { train grounder-owlvit owlvit && pack grounder runs/owlvit; }
# train_reader NAME SHARE [flags]: one epoch from the weights in hub/builtin, which are then averaged with that share of the run.
# FROM_SCRATCH=1 trains the whole recipe from the pretrained encoder.
train_reader() {
    local share=$2 start=(--init_from "$1" --num_train_epochs 1 --load_best_model_at_end false --seed 11)
    [ -z "${FROM_SCRATCH:-}" ] || { start=(); share=1; }
    train "$1" "$1" "${start[@]}" "${@:3}"
    pack "$1" "runs/$1" --share "$share"
}
train_base() { train_reader base 0.6 "${INT8[@]}"; }
train_small() { train_reader small 0.5; }
train_multilingual() { train_reader multilingual 0.7 "${INT8[@]}"; }
train_large() { train_reader large 0.7 "${INT8[@]}"; }
train_open() { train open open && pack open runs/open; }
train_linker() {
    train linker linker --picture_backend onnx-int8 && pack linker runs/linker
}

score_builtin() {
    for name in ${NAMES:-base small large}; do
        score "$name" twitter2017 "builtin/$name-twitter2017"
        score "$name" twitter2015 "builtin/$name-twitter2015"
        score "$name" posts "builtin/$name-posts" --no_images
    done
}

fit_catalogue() { python -m mner.scripts.fit_catalogue --data_dir "$DATA"; }
score_catalogue() {
    score base linking catalogue/linking-test
    score base posts catalogue/posts-test --no_images --listed
}

score_languages() {
    for corpus in ${CORPORA:-twitter2017 posts conll2002_es conll2002_nl uner_pt uner_zh weibo_zh stockmark_ja klp_ko aqmar_ar}; do
        score multilingual "$corpus" "languages/$corpus" --no_images --backend onnx-int8
    done
}
score_auto() {
    for corpus in ${CORPORA:-twitter2017 conll2002_es conll2002_nl uner_zh}; do score auto "$corpus" "languages/auto-$corpus" --backend onnx-int8; done
}

score_boxes() {
    score base posts boxes/posts-test --cache_dir runs/cache --candidates --watch
    score large posts boxes/posts-test-large --cache_dir runs/cache
}
score_dev_boxes() { score base posts boxes/posts-dev --split dev --cache_dir runs/cache; }
score_logos() {
    score base logos27 boxes/logos27-test --cache_dir runs/cache --watch
    score base logos27 boxes/logos27-test-other-names --cache_dir runs/cache --other_names
}
score_examples() {
    local listed=(--cache_dir runs/cache --catalogue "$DATA/logos10/test-catalogue.csv")
    score base logos10 boxes/logos10-test-examples "${listed[@]}"
    score base posts boxes/posts-test-examples --max_posts 397 "${listed[@]}"
}
screenshots() { mner bench screenshots --data_dir "$DATA"; }
video() { mner bench video --data_dir "$DATA" --rounds 1; }
picture_help() { mner bench fusion --data_dir "$DATA" --backend onnx-int8 --cache_dir runs/cache; }

readme_picture() {
    python - <<'PYTHON'
from pathlib import Path

import mner
from mner.demo.examples import write_examples
from transformers import pipeline

write_examples(Path("runs"))
found = pipeline("multimodal-ner")("lol", image="runs/screenshot.png", picture_names=True)
mner.render("lol", found, image="runs/screenshot.png").save("docs/images/example.jpg")
PYTHON
}

score_zero_shot() { score open zero_shot open/zero-shot --dtype "$DTYPE"; }
score_btc() { score open btc open/btc --labels person,location,organization --dtype "$DTYPE"; }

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

train_genia() { train genia genia "${INT8[@]}" "${TOKENS[@]}"; }
score_genia() {
    score runs/genia genia readers/genia-dev --split dev --novelty --dtype "$DTYPE"
    score runs/genia genia readers/genia --novelty --dtype "$DTYPE" --attention_map docs/images/genia-attention.png
}
train_conll() { train conll2003 conll2003 "${TOKENS[@]}"; }
score_conll() {
    score runs/conll2003 conll2003 readers/conll2003
    score runs/conll2003 conll2003 readers/conll2003-overlaps-kept --nested true
}

encodings() {
    for encoding in ${ENCODINGS:-shared joint}; do
        train twitter2017 "$encoding" --encoding "$encoding" --grounder none --num_train_epochs 2 "${TOKENS[@]}"
        score "runs/$encoding" twitter2017 "readers/twitter2017-$encoding"
    done
}

ablations() {
    for seed in ${SEEDS:-1 2 3}; do
        for row in bert-mrc:none:shared no-attention:none:per-type shared-heads:softmax:shared multi-ner:softmax:per-type; do
            IFS=: read -r name attention heads <<<"$row"
            train genia "$name-$seed" "${MINILM[@]}" "${TOKENS[@]}" --seed "$seed" --cross_type_attention "$attention" --heads "$heads" \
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
    train diagnostic diagnostic "${TOKENS[@]}"
    score runs/diagnostic own fusion/diagnostic --cache_dir runs/cache
    score runs/diagnostic own fusion/diagnostic-shuffled --cache_dir runs/cache --shuffle_images
}

cp_mner() {
    for fusion in true false; do
        train cp_mner cp_mner-$fusion --fusion $fusion "${TOKENS[@]}"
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
    local -x OMP_NUM_THREADS=1
    mner bench post --data_dir "$DATA" --posts 32
    mner bench text --data_dir "$DATA" --model base small --posts 96
    mner bench start
    mner bench catalogue --data_dir "$DATA" --posts 12 --rounds 2
    mner bench peak --data_dir "$DATA" --rounds 2
}
bench_more() {
    mner bench parameters
    for suite in encoding labels; do mner bench $suite --data_dir "$DATA"; done
    mner bench serve --data_dir "$DATA" --posts 1000
}

for step in "$@"; do "$step"; done; exit
