#line 1 "<claim $label>"
const __typeof__($type) __ix_claim_$label = $value;
