void launchInLibrary(bool isRacy);

int main(int argc, char** /*argv*/) { launchInLibrary(argc > 1); }
