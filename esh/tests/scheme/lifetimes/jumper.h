int protect(void (*body)(void));
void throw(int code);
