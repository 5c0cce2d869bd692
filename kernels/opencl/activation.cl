/* The functions of DnnUnaryKind, under the names that the host passes as ACTIVATION. */

#define ACT_NONE(x, a, b) (x)
#define ACT_CLAMP(x, a, b) fmin(fmax(x, a), b)
#define ACT_LEAKY_RELU(x, a, b) ((x) < 0.0f ? (x) * (a) : (x))
/* The bound keeps the divisor in the range in which native_recip is defined. */
#define ACT_SIGMOID(x, a, b) native_recip(1.0f + exp(fmin(-(x), 80.0f)))
#define ACT_SILU(x, a, b) (ACT_SIGMOID(x, a, b) * (x))
#define ACT_HARD_SIGMOID(x, a, b) clamp((x) * (a) + (b), 0.0f, 1.0f)
#define ACT_HARD_SWISH(x, a, b) (ACT_HARD_SIGMOID(x, 1.0f / 6, 0.5f) * (x))
#define ACT_TANH(x, a, b) tanh(clamp(x, -20.0f, 20.0f))
#define ACT_EXP(x, a, b) exp(x)
