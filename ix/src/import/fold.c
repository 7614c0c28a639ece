#line 1 "<claim $label>"
void __ix_refuted_$number(void); void __ix_fold_$number(void) { if (!($condition)) __ix_refuted_$number(); }
