int fine(void);
int broken(int x y);
