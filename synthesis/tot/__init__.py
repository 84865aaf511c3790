"""Multi-step Tree of Thoughts (Yao et al. 2023): a model proposes steps and rates states."""
