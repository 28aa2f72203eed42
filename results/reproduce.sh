#!/usr/bin/env bash
# The commands behind every file in results/. From the repository's root:
#   DATA=/folder/of/corpora results/reproduce.sh STEP...
# Checkpoints and caches go to runs/. BF16=false suits a processor without bfloat16 instructions.
set -euo pipefail
: "${DATA:?set DATA to the folder that holds the corpora}"
BF16=${BF16:-true}
MINILM=(--encoder sentence-transformers/all-MiniLM-L6-v2 --case_embedding true --lora_rank 0 --learning_rate 2.5e-4)

# train RECIPE RUN [flags] and score MODEL CORPUS RESULT [flags]
train() { mner train "$1" --data_dir "$DATA" --output_dir "runs/$2" --cache_dir runs/cache --bf16 "$BF16" "${@:3}"; }
score() { mner score --model "$1" --corpus "$2" --data_dir "$DATA" --output "results/$3.json" "${@:4}"; }
pack() { python -m mner.scripts.pack_builtin "$@"; }

train_builtin() {
    for name in base small; do
        train $name $name-first
        score runs/$name-first twitter2017 builtin/$name-first-stage-twitter2017
        train $name-finish $name --init_from runs/$name-first
    done
}
train_grounder() { train grounder-owlvit owlvit && pack grounder runs/owlvit; }

score_builtin() {
    for name in ${NAMES:-base small}; do
        pack "$name" "runs/$name"
        score "$name" twitter2017 "builtin/$name-twitter2017"
        score "$name" twitter2015 "builtin/$name-twitter2015" --handles false
        pack "$name" "runs/$name" --scores "results/builtin/$name"-twitter201{7,5}.json  # puts them on the card
        score "$name" twitter2017 "builtin/$name-twitter2017-retyped" --retyped
    done
}
score_strict() { score base twitter2015 builtin/base-twitter2015-strict --handles false --strict_tags; }

score_int8() {
    for name in base small; do score $name twitter2017 builtin/$name-twitter2017-int8 --backend onnx-int8; done
}

counts() {
    for name in twitter2015 twitter2017 twitter_gmner conll2003 genia cp_mner flickr30k_phrases; do
        mner corpus $name --data_dir "$DATA" --output_dir runs/exports/$name --report results/corpora/$name.json
    done
}

genia() { train genia genia && score runs/genia genia readers/genia --attention_map docs/images/genia-attention.png; }
genia_minilm() {
    train genia genia-minilm "${MINILM[@]}"
    score runs/genia-minilm genia readers/genia-minilm-3-epochs
    train genia genia-minilm "${MINILM[@]}" --resume_from_checkpoint true --num_train_epochs 5
    score runs/genia-minilm genia readers/genia-minilm-5-epochs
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
                --reader_size 128 --match_size 64 --max_span_width 10 --eval_strategy no
            score "runs/$name-$seed" genia "ablations/$name-$seed" --max_posts 500
        done
    done
}

few_shot() {
    for posts in 100 500 2000; do
        train own-data-small genia-$posts --corpus genia --max_train_posts $posts --max_dev_posts 200 --max_length 256
        score runs/genia-$posts genia own-data/genia-$posts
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
    for suite in text encoding scale; do mner bench $suite --data_dir "$DATA"; done
    mner bench image --corpus twitter2015 --data_dir "$DATA" --images_dir "$DATA/twitter_images" --posts 8
}

for step in "$@"; do "$step"; done; exit
