/* Lets choices.py hand its trees to the prototype, which is not part of this repository. */
#define main prototype_main
#include "gp.c"

void evaluate(int problem, int count, int room, int episodes, int seed,
              const int32_t *lengths, const uint8_t *functions, const float *weights, double *scores) {
    UT = 0.85;
    ITEMS = 5000;
    for (int at = 0; at < 4096; at++) /* the quantiles of the items' Weibull distribution */
        WB[at] = fmin(100, fmax(1, rint(45 * cbrt(-log(1 - (at + 0.5) / 4096)))));
    /* Episodes are the outer loop, because it keeps the last one's jobs. */
    for (int episode = 0; episode < episodes; episode++)
        for (int one = 0; one < count; one++) {
            Tr tree = {.n = lengths[one]};
            memcpy(tree.f, functions + one * room, tree.n);
            memcpy(tree.v, weights + one * room, tree.n * sizeof(float));
            uint64_t key = 1 + seed * episodes + episode;
            scores[one * episodes + episode] = problem == 2 ? shop(&tree, key) : pack2(&tree, key);
        }
}
