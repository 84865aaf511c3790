# The paper's experiment: GPT-4o under each method, and SmolLM before and after it learns from GPT-4o.
puzzles: [test]
methods: [onestep_tot]
models:
  - name: GPT-4o
    model: gpt-4o
    served: true
    temperature: 0.7
    methods: [cot, onestep_tot, tot_bfs_b1, tot_bfs_b3, tot_bfs_b5]
  - name: SmolLM
    model: HuggingFaceTB/SmolLM-360M
  - name: SmolLM distilled
    model: HuggingFaceTB/SmolLM-360M
    student_of: {teacher: GPT-4o, recipe: paper, structured: true, keep: sound, context: 2048}
