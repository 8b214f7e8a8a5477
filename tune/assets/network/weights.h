#define TUNE_NETWORK_READY {{READY_NUMBER}}
#define NETWORK_WIDTH {{WIDTH}}
#define NETWORK_SCALE {{SCALE}}

NETWORK_ALIGNED static const int16_t network_weights[{{COUNT}}] = {
{{ROWS}}
};
