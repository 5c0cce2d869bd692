/* How an HDR picture becomes the SDR one that networks were trained on, after ITU-R BT.2408.
 *
 * 1. The signal becomes the light of a display, as BT.2100 says; for HLG, one of 1,000 cd/m2.
 *    HDR's reference white of 203 cd/m2 counts as 1.
 * 2. BT.2020's primaries become BT.709's, and what lies outside those is clipped.
 * 3. If the largest of R, G and B is past the knee, all three are scaled so that it stays below 1.
 * 4. BT.1886's gamma is undone. */
#pragma once

#define DNN_PQ_M1 0.1593017578125F
#define DNN_PQ_M2 78.84375F
#define DNN_PQ_C1 0.8359375F
#define DNN_PQ_C2 18.8515625F
#define DNN_PQ_C3 18.6875F
#define DNN_PQ_PEAK (10000.0F / 203)

#define DNN_HLG_A 0.17883277F
#define DNN_HLG_B 0.28466892F
#define DNN_HLG_C 0.55991073F
#define DNN_HLG_GAMMA 1.2F
#define DNN_HLG_PEAK (1000.0F / 203)

#define DNN_KNEE 0.7F
#define DNN_SDR_GAMMA 2.4F

/* The signals of the reference white. */
#define DNN_PQ_WHITE 0.58F
#define DNN_HLG_WHITE 0.75F

static const float dnn_bt2020_luma[3] = {0.2627F, 0.6780F, 0.0593F};
static const float dnn_bt2020_to_bt709[3][3] = {
    {1.6605F, -0.5876F, -0.0728F}, {-0.1246F, 1.1329F, -0.0083F}, {-0.0182F, -0.1006F, 1.1187F}};
