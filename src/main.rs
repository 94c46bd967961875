fn main() -> std::process::ExitCode {
    bootcheck::cli::main()
}
