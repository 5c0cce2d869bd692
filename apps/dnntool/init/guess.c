#include "apps/dnntool/init/guess.h"

#include "apps/dnntool/init/trial.h"

/* From the most telling outputs to the least. */
static DnnGuesser *const guessers[] = {dnn_guess_yunet,          dnn_guess_list, dnn_guess_yolo,
                                       dnn_guess_separate_boxes, dnn_guess_grid, dnn_guess_map,
                                       dnn_guess_vector};

void dnn_guess_apply(const DnnGuess *guess, DnnDraft *draft) {
    draft->type = guess->type ? guess->type : "raw";
    draft->box_format = guess->box_format;
    draft->decoder = g_strdup(guess->keys);
}

static bool would_start(const DnnGuess *guess, DnnDraft draft) {
    dnn_guess_apply(guess, &draft);
    g_autoptr(DnnModel) model = dnn_trial_load(&draft, NULL);
    g_free(draft.decoder);
    return model != NULL;
}

const char *dnn_guess(DnnGuess *guess, const DnnDraft *draft, const DnnEvidence *evidence) {
    for (size_t i = 0; i < G_N_ELEMENTS(guessers); i++) {
        const char *note = guessers[i](guess, evidence);
        if (note && (guess->is_incomplete || would_start(guess, *draft)))
            return note;
        g_free(guess->keys);
        *guess = (DnnGuess){0};
    }
    return "They are no boxes, maps or scores of a kind that is known. If they are the keypoints "
           "of "
           "one object, use the landmarks decoder.";
}
