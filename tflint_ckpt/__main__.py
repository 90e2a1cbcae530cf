from tflint_ckpt.cli import main

if __name__ == "__main__":
    main(prog_name="tflint-ckpt")
